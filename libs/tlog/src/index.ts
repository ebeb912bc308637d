export * from './checkpoint.js';
export * from './error.js';
export * from './frontier.js';
export * from './hash.js';
export * from './note.js';
export * from './tile.js';
export * from './tree.js';
export * from './verify-proof.js';
