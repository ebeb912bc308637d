import { hash } from 'node:crypto';
import { renderToString } from 'preact-render-to-string';
import type { BundleReport } from '#evidence';
import { ChartPatterns, legible, Note, Report, STYLE, type Checked, type Dossier } from '#view';

const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; base-uri 'none'; form-action 'none'`;

/** One file, with no script and nothing to load. `checked` names the keys and options, which a report that is not authentic lacks. */
export const reportHtml = (
  report: BundleReport,
  dossier: Dossier,
  bundleName: string,
  checked: Partial<Checked> = {},
): string =>
  `<!doctype html>${renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>HACP Ledger audit report</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <main>
          <h1>HACP Ledger audit report</h1>
          <Note>
            Made from <bdi>{legible(bundleName)}</bdi>. This page is not signed: the evidence is the bundle.
            Times are UTC.
          </Note>
          <Report report={report} dossier={dossier} checked={{ at: new Date().toISOString(), ...checked }} />
          <ChartPatterns />
        </main>
      </body>
    </html>,
  )}`;
