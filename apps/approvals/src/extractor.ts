import { pathToFileURL } from 'node:url';
import { builtInExtractor, type Extractor } from '#extract';
import { badSetting, type Settings } from './settings.js';

export const EXTRACTOR = Symbol('Extractor');

/** The built-in extractor, or the operator's: a module whose default export has `extract`, or that exports `extract` itself. */
export async function loadExtractor({ extractor: path, currency, timeZone }: Settings): Promise<Extractor> {
  if (path === undefined) return builtInExtractor({ currency, timeZone });
  const loaded = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw badSetting('extractor', `cannot load ${path} (${String(error)})`);
  })) as Partial<Extractor> & { default?: Partial<Extractor> };
  const extractor = [loaded.default, loaded].find((each) => typeof each?.extract === 'function');
  if (!extractor)
    throw badSetting('extractor', `${path} exports no function extract, nor a default object that has one`);
  return extractor as Extractor;
}
