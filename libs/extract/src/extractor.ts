import type { ClaimedSource } from '#approvals';
import type { Decision } from '#hacp';

export interface ExtractorInput {
  communication: string;
  principal: Decision['principal'];
  evidence: Decision['evidence'][number];
}

export interface Extraction {
  intent: Decision['intent'];
  constraints: Decision['constraints'];
  fieldSources: ClaimedSource[];
}

/** Turns a person's words into the terms of a Decision. It has the shape of the reference SDK's extractor. */
export interface Extractor {
  extract(input: ExtractorInput): Extraction | Promise<Extraction>;
}
