import { verifySignature } from '#ed25519';

// Answers each [publicKey, message, signature] with a boolean, in order.
addEventListener('message', ({ data }: MessageEvent<Parameters<typeof verifySignature>>) =>
  postMessage(verifySignature(...data)),
);
