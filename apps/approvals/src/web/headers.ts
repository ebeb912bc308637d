const policy = (...directives: string[]): string =>
  ["default-src 'none'", "base-uri 'none'", "form-action 'none'", ...directives].join('; ');

const INBOX_HEADERS = {
  'content-security-policy': policy(
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self'",
    "frame-src 'self'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ),
  'cross-origin-opener-policy': 'same-origin',
};

/** An agent's renderer inherits these. It may run any code, and load nothing that it did not bring. */
const SANDBOX_HEADERS = {
  'content-security-policy': policy(
    // Also in the header, so that the page has an opaque origin even when it is opened by itself.
    'sandbox allow-scripts',
    "script-src 'unsafe-inline' 'unsafe-eval'",
    "style-src 'unsafe-inline'",
    'img-src data: blob:',
    'media-src data: blob:',
    'font-src data:',
    "frame-ancestors 'self'",
    "webrtc 'block'",
  ),
  // Browsers apply no Content-Security-Policy to WebRTC or to connection hints. This header covers them, where it is known.
  'connection-allowlist': '(); webrtc=block',
  'x-dns-prefetch-control': 'off',
};

/** The web inbox's files, by name, each with its headers. */
export const FILES = new Map(
  (
    [
      ['index.html', 'text/html', INBOX_HEADERS],
      ['main.js', 'text/javascript', INBOX_HEADERS],
      ['style.css', 'text/css', INBOX_HEADERS],
      ['icon.svg', 'image/svg+xml', INBOX_HEADERS],
      ['licences.txt', 'text/plain', INBOX_HEADERS],
      ['sandbox.html', 'text/html', SANDBOX_HEADERS],
    ] as const
  ).map(([name, type, headers]) => [
    name as string,
    {
      ...headers,
      'content-type': `${type}; charset=utf-8`,
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-cache',
      vary: 'accept-encoding',
    },
  ]),
);
