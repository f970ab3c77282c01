// The editor: a plain text area, whose undo, selection and input methods are the browser's own, over a coloured copy.

import { fill, h } from "../parts/dom.js";
import { tokenize } from "./highlight.js";

/** A longer script is not coloured, as that would slow typing. */
const MAX_COLORED_LENGTH = 20_000;

/** @param {string} placeholder */
export function createEditor(placeholder) {
  const area = h("textarea", { ariaLabel: "Query", placeholder, spellcheck: false, autofocus: true });
  area.autocapitalize = "off";
  const copy = h("pre", { className: "script", ariaHidden: "true" });

  /** @param {number} [fault] The offset of an error. */
  function paint(fault) {
    const script = area.value;
    const tokens = script.length > MAX_COLORED_LENGTH ? [{ text: script, kind: "word" }] : tokenize(script);
    let end = 0;
    const spans = tokens.map(({ text, kind }) => {
      const isFault = fault !== undefined && end <= fault && fault < end + text.length;
      end += text.length;
      return h("span", { className: isFault ? `${kind} fault` : kind }, text);
    });
    // The space gives a last empty line its height, and an error at the very end something to underline.
    fill(copy, spans, h("span", { className: fault === script.length ? "fault" : "" }, " "));
    area.ariaInvalid = `${fault !== undefined}`;
  }
  area.addEventListener("input", () => paint());

  return {
    element: h("div", { className: "editor" }, copy, area),
    area,

    /** @param {string} script */
    set(script) {
      // Assigning even the same text would drop the undo history.
      if (area.value !== script) {
        area.value = script;
      }
      paint();
    },

    /**
     * Underlines the place of an error, and puts the caret there. Both count from 1, the column in characters.
     * @param {number} line
     * @param {number} column
     */
    markError(line, column) {
      const lines = area.value.split("\n");
      const before = [
        ...lines.slice(0, line - 1),
        [...(lines[line - 1] ?? "")].slice(0, column - 1).join(""),
      ];
      const offset = before.join("\n").length;
      paint(offset);
      area.setSelectionRange(offset, offset);
    },
  };
}
