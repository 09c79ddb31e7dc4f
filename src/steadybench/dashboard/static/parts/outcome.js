// All that was stored with one result: samples, command, variables, evidence and GPU state.

/** Why it failed comes first. `range` puts its samples on a scale that it shares with others. */
function outcomeFacts({ samples = [], unit, reason, remarks = [], figures, gpu, host, output, setup = {} }, range) {
  const { command = [], env = [], evidence = [], device, suite_url: address, suite_version: version } = setup;
  const block = (text) => text && h("pre", { tabindex: 0 }, text);
  return [
    ["Reason", prose(reason)],
    ["Output", block(output)],
    ...figureFacts(figures),
    ["Notes", remarks.map((note) => h("div", prose(note)))],
    ["Samples", samples.length > 1 && [sampleStrip(samples, range), h("div.scrolls", formatValues(samples, unit, ", "))]],
    ["Host", host],
    ["Device", device],
    ["GPU", gpu && gpuState(gpu)],
    ["Evidence", evidence.map(([name, value]) => h("div", prose(`${name}: ${value}`)))],
    ["Suite", (address || version) && dotted(address && outsideLink(address, address), version && h("code", shortHash(version)))],
    ["Command", block(command.map(shellWord).join(" "))],
    ["Variables", block(env.map(([name, value]) => `${name}=${shellWord(value)}`).join("\n"))],
  ];
}

function gpuState(gpu) {
  const reading = (value, unit) => value != null && `${formatNumber(value)} ${unit}`;
  return dotted(
    reading(gpu.clock_mhz, "MHz"), reading(gpu.memory_clock_mhz, "MHz memory"),
    reading(gpu.temperature_c, "°C"), reading(gpu.power_w, "W"),
    gpu.throttle_reasons && `throttled: ${gpu.throttle_reasons.join(", ")}`,
    gpu.other_processes > 0 && `other processes: ${gpu.other_processes}`);
}
