// Light or dark: as the system has it, until the user chooses.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function isDark() {
  return (localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light")) === "dark";
}

function apply() {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
}

export function startTheme() {
  systemIsDark.addEventListener("change", apply);
  apply();
}

export function switchTheme() {
  // Choosing what the system has goes back to following it.
  if (isDark() === systemIsDark.matches) {
    localStorage.setItem("theme", isDark() ? "light" : "dark");
  } else {
    localStorage.removeItem("theme");
  }
  apply();
}

/**
 * The present value of one of the style sheet's colours, for drawing on a canvas.
 * @param {string} name
 */
export function themeColor(name) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
