// Making elements. Text only ever enters the page as text nodes and attribute values.

/** h("a.pill", {href, onclick}, ...children). Children that are false, "" or null are left out. */
function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

function filled(element, classes, parts) {
  element.classList.add(...classes.filter(Boolean));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of present(parts)) element.append(child);
  return element;
}

function present(children) {
  return [children].flat(Infinity).filter((child) => child || child === 0);
}

function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

function link(state, ...children) {
  return h("a", { href: addressOf(state) }, children);
}

function outsideLink(address, text) {
  return /^https?:\/\//.test(address) ? h("a", { href: address }, text) : text;
}

function button(id, text, onclick, attributes = {}) {
  return h("button", { id, type: "button", onclick, ...attributes }, text);
}

function heading(title, subtitle, actions) {
  return h("div.heading",
    h("div", h("h1", title), subtitle && h("p.subtitle", subtitle)),
    actions && h("div.actions", actions));
}

function section(title, ...children) {
  return h("section", h("h2", title), children);
}

function fold(title, ...children) {
  return h("details.fold", h("summary", title), children);
}

function notice(...children) {
  return h("p.notice", { role: "status" }, children);
}

/** A note, with its `code` set as code and its commit hashes cut short. */
function prose(text) {
  const shortened = (part) => part.replace(/\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b/g, shortHash);
  return text?.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : shortened(part)));
}

function empty(...children) {
  return h("p.empty", children);
}

function pill(kind, text = kind) {
  return h(`span.pill.${kind}`, text);
}

function unstableMark(reason) {
  return reason && h("span.pill.inconclusive", { title: reason }, "unstable");
}

/** Pairs of a name and a value; those without a value are left out. */
function factList(pairs) {
  const known = pairs.filter((pair) => present(pair[1]).length);
  return h("dl.facts", known.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function distinct(items) {
  return [...new Set(items)];
}

function extent(numbers) {
  return numbers.reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);
}

function total(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0);
}

function keyOf({ suite, label }) {
  return JSON.stringify([suite, label]);
}
