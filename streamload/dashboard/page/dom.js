// Building elements. Strings only ever become text nodes, so no name or label can be markup.

export const byId = (id) => document.getElementById(id);

/** An element from "tag.class.class" and its children. Children that are falsy are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const having = Object.assign;

export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) {
    element.style.setProperty(`--${name}`, value);
  }
  return element;
}

export const tinted = (element, hue) => (hue ? styled(element, { hue: `var(${hue})` }) : element);
export const bar = (share) => styled(h("span.bar"), { share });
export const fact = (term, text) => h("div", h("dt", term), h("dd", text));
export const button = (text, onclick, ariaLabel = null) =>
  having(h("button.button", text), { type: "button", onclick, ariaLabel });
export const problem = (text) => h("p.bad", `⚠ ${text[0].toUpperCase()}${text.slice(1)}`);

/** A function that refills `element`, but only when given other plain data than last time. */
export function view(element, render) {
  let last;
  return (...inputs) => {
    if (last === (last = JSON.stringify(inputs))) return;
    element.replaceChildren(...render(...inputs).filter(Boolean));
  };
}

/** Give `parent` these children, moving only those out of place: a moved one loses the focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}
