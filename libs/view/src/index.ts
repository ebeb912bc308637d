export * from './delegation-tree.js';
export * from './dossier.js';
export * from './parts.js';
export * from './report.js';
export * from './style.js';
export * from './timeline.js';
