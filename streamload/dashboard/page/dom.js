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

export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) {
    element.style.setProperty(`--${name}`, value);
  }
  return element;
}

export const bar = (share) => styled(h("div.bar"), { share });
export const percent = (share) => `${Math.round(share * 100)}%`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** A function that refills `element`, but only when given something other than last time. */
export function view(element, render) {
  let last;
  return (...inputs) => {
    if (last && inputs.every((input, index) => input === last[index])) return;
    last = inputs;
    element.replaceChildren(...render(...inputs).filter(Boolean));
  };
}

export function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}
