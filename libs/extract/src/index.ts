export { builtInExtractor, type BuiltInExtractor, type BuiltInOptions } from './built-in-extractor.js';
export { checkSources, type SourceCheck, type SourcedTerms } from './check-sources.js';
export type { Extraction, Extractor, ExtractorInput } from './extractor.js';
export { unsupportedSources, type SourceRecheck } from './recheck-sources.js';
export type { CheckedSource, ClaimedSource } from '#approvals';
