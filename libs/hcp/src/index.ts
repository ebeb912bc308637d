export * from './interaction.js';
export * from './log-entry.js';
export * from './shape.js';
