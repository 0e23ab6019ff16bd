"use strict";
// Builds elements. Strings only ever become text nodes and attribute values, so whatever a log,
// a pod's name or a model says stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Flattens children, and drops those that a condition left out. */
function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

/** `el("p.note", { title }, "text")` is `<p class="note" title=…>text</p>`. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's content, and keeps the keyboard on the control with the same `data-key`. */
function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Never rounds to certainty, or to impossibility. */
function percent(confidence) {
  if (confidence > 0.99) return ">99%";
  return confidence < 0.01 ? "<1%" : `${Math.round(confidence * 100)}%`;
}

function meter(confidence) {
  const bar = el("span", { style: { width: `${confidence * 100}%` } });
  return el("span.meter", { "aria-hidden": "true" }, bar);
}

function table(columns, rows) {
  const head = el("tr", {}, columns.map((column) => el("th", { scope: "col" }, column)));
  const body = rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell))));
  return el("div.scroll", {}, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

/** Opens a modal sheet. Escape, its button and a click outside all close it. */
function openSheet(title, ...content) {
  const close = el("button.quiet", { type: "button", onclick: () => sheet.close() }, "Close");
  const sheet = el(
    "dialog.sheet",
    {
      "aria-label": title.textContent ?? title,
      onclose: () => sheet.remove(),
      onmousedown: (event) => event.target === sheet && sheet.close(),
    },
    el("header", {}, el("h2", {}, title), close),
    el("div.sheet-body", {}, content),
  );
  document.body.append(sheet);
  sheet.showModal();
  return sheet;
}

function themeButton() {
  const root = document.documentElement;
  const toggle = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  };
  const attributes = { type: "button", "aria-label": "Switch theme", title: "Switch theme" };
  return el("button.quiet.theme", { ...attributes, onclick: toggle }, "◐");
}
