export { Checker, incoming, type Incoming } from './checker.js';
export { IngestModule } from './ingest.module.js';
export { lineResult } from './line-result.js';
export { answerLines } from './ndjson.js';
export { pipeline } from './pipeline.js';
export { RecordMany } from './record-many.command.js';
export { CHECKED_TOGETHER, MIN_WEIGHT, shortAnswer } from './single-write.js';
