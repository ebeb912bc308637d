export { IngestModule } from './ingest.module.js';
export { lineResult } from './line-result.js';
export { answerLines } from './ndjson.js';
export { pipeline } from './pipeline.js';
export { RecordMany } from './record-many.command.js';
