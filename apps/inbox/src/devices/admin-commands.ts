/** One argument for a POSIX shell. Invisible characters are written as octal escapes, so that the command can be read before it is run. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-]+$/.test(text)) return text;
  if (!/[\p{C}\p{Zl}\p{Zp}]/u.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => {
    const char = String.fromCharCode(byte);
    return /[\w@+:,./#-]/.test(char) ? char : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `$'${bytes.join('')}'`;
}

/** `--` keeps an id that starts with a dash from being read as an option. */
const commandOf = (name: string, operands: string[], options: string[] = []): string => {
  const words = operands.map(shellWord);
  const isOptionLike = operands.some((each) => each.startsWith('-'));
  return [
    'hacp-ledger',
    name,
    ...(isOptionLike ? [...options, '--', ...words] : [...words, ...options]),
  ].join(' ');
};

export const compromiseCommand = (lost: string, spared: string[]): string =>
  commandOf(
    'keys compromise',
    [lost],
    [
      "--reason 'lost device'",
      ...spared.map((id) => `--spare${id.startsWith('-') ? '=' : ' '}${shellWord(id)}`),
    ],
  );

export const admitCommand = (person: string, code: string): string =>
  commandOf('approvals admit', [person, code]);
