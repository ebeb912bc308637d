const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Windows: /Windows/,
  Mac: /Macintosh/,
  ChromeOS: /CrOS/,
  Linux: /Linux/,
};
// Each browser's user agent also names those below it, so the order matters.
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };

/** A first name for this device, such as "Safari on iPhone". */
export function deviceName(): string {
  const [browser = 'Browser', system] = [BROWSERS, SYSTEMS].map(
    (names) => Object.entries(names).find(([, pattern]) => pattern.test(navigator.userAgent))?.[0],
  );
  return system ? `${browser} on ${system}` : browser;
}
