// All that was stored with one result: samples, command, variables, evidence and GPU state.

function outcomeFacts({ samples = [], unit, notes = [], gpu, host, output, setup }) {
  const block = (text) => text && h("pre", { tabindex: 0 }, text);
  const source = setup.suite_url && outsideLink(setup.suite_url, setup.suite_url);
  return [
    ["Notes", notes.map((note) => h("div", note))],
    ["Samples", samples.length > 1 && [sampleStrip(samples), h("div.scrolls", `${samples.map((sample) => formatValue(sample)).join(", ")} ${unit ?? ""}`)]],
    ["Host", host],
    ["GPU", gpu && gpuState(gpu)],
    ["Evidence", setup.evidence.map(([name, value]) => h("div", `${name}: ${value}`))],
    ["Suite", (source || setup.suite_version) && dotted(source, setup.suite_version && h("code", shortHash(setup.suite_version)))],
    ["Command", block(setup.command.map(shellWord).join(" "))],
    ["Variables", block(setup.env.map(([name, value]) => `${name}=${shellWord(value)}`).join("\n"))],
    ["Output", block(output)],
  ];
}

function gpuState(gpu) {
  const reading = (value, unit) => value != null && `${formatValue(value)} ${unit}`;
  return dotted(
    reading(gpu.clock_mhz, "MHz"), reading(gpu.memory_clock_mhz, "MHz memory"),
    reading(gpu.temperature_c, "°C"), reading(gpu.power_w, "W"),
    gpu.throttle_reasons && `throttled: ${gpu.throttle_reasons.join(", ")}`,
    gpu.other_processes > 0 && `other processes: ${gpu.other_processes}`);
}
