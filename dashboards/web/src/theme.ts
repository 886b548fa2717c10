import { Observable } from "./observable";

type Theme = "light" | "dark";

const THEME_KEY = "convwatch.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = new Observable<Theme>("light");

function systemTheme(): Theme {
  return prefersDark.matches ? "dark" : "light";
}

function apply(): void {
  const chosen = localStorage.getItem(THEME_KEY);
  const shown = chosen === "light" || chosen === "dark" ? chosen : systemTheme();
  document.documentElement.dataset["theme"] = shown;
  theme.set(shown);
}

export function startTheme(): void {
  prefersDark.addEventListener("change", apply);
  apply();
}

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, other);
  apply();
}

/** Looks up the style sheet's variables, for drawing on a canvas. Valid until the theme changes. */
export function themeReader(): (name: string) => string {
  const style = getComputedStyle(document.documentElement);
  const known = new Map<string, string>();
  return (name) => {
    const value = known.get(name) ?? style.getPropertyValue(`--${name}`).trim();
    known.set(name, value);
    return value;
  };
}
