export type { Extraction, Extractor, ExtractorInput } from './extractor.js';
