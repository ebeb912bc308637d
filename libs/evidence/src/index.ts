export * from './bundle-format.js';
export * from './bundle-writer.js';
export * from './leaf.js';
export * from './lines.js';
export * from './record-query.js';
export * from './statement.js';
export * from './status-statement.js';
export * from './verify-bundle.js';
