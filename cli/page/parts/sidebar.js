// The links to the views, the database's size, and the switch between light and dark.

import { address } from "../address.js";
import { isDark, switchTheme } from "../theme.js";
import { fill, h } from "./dom.js";
import { counted, formatBytes } from "./format.js";
import { icon } from "./icons.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { IconName } from "./icons.js" */

/** @type {(view: IconName, label: string) => HTMLAnchorElement} */
const link = (view, label) => h("a", { href: address(view) }, icon(view), label);

function themeButton() {
  const button = h("button", { className: "square", onclick: switchTheme });
  const update = () => {
    button.title = button.ariaLabel = isDark() ? "Use the light theme" : "Use the dark theme";
    fill(button, icon(isDark() ? "sun" : "moon"));
  };
  addEventListener("themechange", update);
  update();
  return button;
}

export function createSidebar() {
  const nav = h(
    "nav",
    { ariaLabel: "Views" },
    link("ask", "Ask"),
    link("query", "Query"),
    h("p", {}, "Browse"),
    link("search", "Search"),
    link("topics", "Topics"),
    link("documents", "Documents"),
    link("graph", "Graph"),
    link("schema", "Schema"),
  );
  const logo = h("img", { src: "icon.svg", alt: "", width: 26, height: 26 });
  const brand = h("a", { className: "brand", href: address("ask") }, logo, "Clew");
  const size = h("p", { className: "size" });
  return {
    element: h("header", { className: "sidebar" }, brand, nav, h("div", {}, size, themeButton())),

    /** @param {string} view */
    markCurrent(view) {
      const current = address(view === "document" ? "documents" : view);
      for (const item of nav.querySelectorAll("a")) {
        item.ariaCurrent = item.hash === current ? "page" : null;
      }
    },

    /** @param {Catalog} catalog */
    showStats({ stats }) {
      const lines = [counted(stats.nodes, "node"), counted(stats.edges, "edge")];
      size.textContent = [...lines, `${formatBytes(stats.disk_bytes)} on disk`].join("\n");
    },
  };
}
