// Asks for the token, when the address had none or the server has since been started with another.

import { go } from "../address.js";
import { viewHeader } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { setToken } from "../server.js";

export function tokenForm() {
  const label = "Token or address";
  const input = h("input", { type: "password", placeholder: label, ariaLabel: label, autofocus: true });
  const form = h("form", { className: "search-box" }, input, h("button", { className: "primary" }, "Open"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    setToken(URL.parse(text)?.searchParams.get("token") ?? text);
    go(location.hash);
  });
  const summary = "Paste the address that clew --serve printed when it started, or the token in it.";
  return h("div", { className: "view welcome" }, viewHeader("This page needs a valid token", summary), form);
}
