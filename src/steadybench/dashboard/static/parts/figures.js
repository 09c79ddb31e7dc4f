// What stands beside a time: its rates, the share of the peak, and the other clock's reading.

/** Small lines under a value. */
function figureLines({ rates = [], kernels, host } = {}) {
  const lines = [rates, present([kernels && `kernels ${kernels}`, host && `host ${host}`])];
  return lines.map((parts) => parts.length > 0 && h("div.muted.beside", dotted(...parts)));
}

function figureFacts({ rates = [], kernels, host } = {}) {
  return [
    ["Rate", rates.length > 0 && dotted(...rates)],
    ["Kernels' own time", kernels],
    ["By the host's clock", host],
  ];
}
