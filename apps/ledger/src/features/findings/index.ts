export { Findings } from './findings.js';
export { FindingsModule } from './findings.module.js';
