// Makes elements. Strings enter the page only here, and only as text, so no name can be markup.

const byId = (id) => document.getElementById(id);

/** Escapes control characters, and those that would reorder the text around them. */
function printable(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return code.length === 2 ? `\\x${code}` : `\\u${code.padStart(4, "0")}`;
  });
}

/** Gives `parent` these children and no others. Each is an element, a string, or null for none. */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) {
    if (child !== null) parent.append(typeof child === "string" ? printable(child) : child);
  }
  return parent;
}

const makerIn = (namespace) => (tag, attributes, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
};
const html = makerIn("http://www.w3.org/1999/xhtml");
const svg = makerIn("http://www.w3.org/2000/svg");

const grouped = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
