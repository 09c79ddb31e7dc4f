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

function empty(...children) {
  return h("p.empty", children);
}

function pill(kind, text = kind) {
  return h(`span.pill.${kind}`, text);
}

/** Pairs of a name and a value; those without a value are left out. */
function factList(pairs) {
  const known = pairs.filter((pair) => present(pair[1]).length);
  return h("dl.facts", known.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** A column is [title, row => content, class]. On a phone each row becomes a small card. */
function table(columns, rows) {
  const cell = (row) => ([title, content, kind = ""]) =>
    h(`td.${kind}`, { "data-title": title }, content(row));
  return h("div.card.table", h("table",
    h("thead", h("tr", columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title)))),
    h("tbody", rows.map((row) => h("tr", columns.map(cell(row)))))));
}

/** Draws the page of `items` that the address asks for, with links to its neighbours. */
function paged(items, size, draw) {
  const pages = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(parseInt(param("page")) || 1, pages));
  const to = (other, text) => link({ ...currentState(), page: other > 1 && other }, text);
  return [
    draw(items.slice((page - 1) * size, page * size)),
    pages > 1 && h("nav.pager", { "aria-label": "Pages" },
      page > 1 && to(page - 1, "← Previous"),
      h("span", `Page ${page} of ${pages}`),
      page < pages && to(page + 1, "Next →")),
  ];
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
