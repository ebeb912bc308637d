import { pathToFileURL } from 'node:url';
import type { Extractor } from '#extract';
import { badSetting } from './settings.js';

export const EXTRACTOR = Symbol('Extractor');

/** Loads the operator's extractor: a module whose default export has `extract`, or that exports `extract` itself. */
export async function loadExtractor(path?: string): Promise<Extractor | undefined> {
  if (path === undefined) return undefined;
  const loaded = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw badSetting('extractor', `cannot load ${path} (${String(error)})`);
  })) as Partial<Extractor> & { default?: Partial<Extractor> };
  const extractor = [loaded.default, loaded].find((each) => typeof each?.extract === 'function');
  if (!extractor)
    throw badSetting('extractor', `${path} exports no function extract, nor a default object that has one`);
  return extractor as Extractor;
}
