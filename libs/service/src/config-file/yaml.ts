import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
} from 'yaml';

export type Path = readonly PropertyKey[];

/** The parser's own messages can quote the file, which may hold a secret. */
const SYNTAX_FAULTS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape: use single quotes, or double it',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with ": " in it needs quotes',
  DUPLICATE_KEY: 'a key appears twice',
  MISSING_CHAR: 'a quote, colon, comma or bracket is missing, or the indentation is wrong',
  MULTILINE_IMPLICIT_KEY: 'a colon and a space are missing after a key',
  MULTIPLE_DOCS: 'a second document starts here',
  TAB_AS_INDENT: 'it is indented with a tab: use spaces',
  TAG_RESOLVE_FAILED: 'a value that starts with ! needs quotes',
};

/** What often stands on a line that does not parse. */
const SLIPS: [RegExp, string][] = [
  [/^[^[{]*[[{].*(?<!['"])\$\{/, 'inside brackets, a variable needs quotes'],
  [/^\s*\/[/*]/, 'a comment starts with #'],
  [/^```/, 'take the Markdown fence away'],
  [/\u00a0/, 'the line has a no-break space'],
];

export function syntaxFault(text: string, line: number, code: ErrorCode): string {
  const source = text.split('\n')[line - 1] ?? '';
  const why = SLIPS.find(([pattern]) => pattern.test(source))?.[1] ?? SYNTAX_FAULTS[code];
  return `not valid YAML or JSON: ${why ?? 'something unexpected stands here'}`;
}

/** YAML counts a lone CR as a line break, and the parser does not. */
export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** YAML or JSON, parsed so that any place in it can be traced to its line. */
export class YamlFile {
  readonly value: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(text: string, fault: (line: number, why: string) => Error) {
    const options = { lineCounter: this.lines, prettyErrors: false, merge: true, logLevel: 'error' } as const;
    this.document = parseDocument(text, options);
    const [error] = [...this.document.errors, ...this.document.warnings];
    if (error) {
      const line = this.lines.linePos(error.pos[0]).line;
      throw fault(line, syntaxFault(text, line, error.code));
    }
    visit(this.document, {
      Pair: (_, { key }) => {
        if (!isScalar(key)) throw fault(this.lineAt(key), 'a key must be text');
        // A key such as 007 would otherwise become the number 7.
        if (typeof key.value !== 'symbol') key.value = key.source;
      },
      Scalar: (_, scalar) => {
        // As numbers, 007, 1.10 and a long id would reach the upstream as other digits.
        if (typeof scalar.value === 'number' && String(scalar.value) !== scalar.source)
          scalar.value = scalar.source;
      },
      Alias: (_, alias, above) => {
        const target = alias.resolve(this.document);
        if (!target || above.includes(target))
          throw fault(
            this.lineAt(alias),
            'a value that starts with * must name an earlier anchor, or be quoted',
          );
      },
    });
    try {
      this.value = this.document.toJS();
    } catch {
      throw fault(1, 'its aliases expand too far, or << merges something that is not a map');
    }
  }

  /** The line of a path's last key, or of the nearest one above it that is there. */
  lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let line = this.lineAt(node);
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && key.value === step)
        : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      if (!pair && !node) break;
      line = this.lineAt(pair?.key ?? node);
    }
    return line;
  }

  private lineAt(node: unknown): number {
    return Math.max(1, this.lines.linePos((isNode(node) && node.range?.[0]) || 0).line);
  }
}
