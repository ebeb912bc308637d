import { setOf, touch, type Span, type Token } from './tokens.js';

/** A currency as it was written. */
export interface CurrencySign extends Span {
  /** What it may mean, the likeliest first. */
  codes: readonly string[];
  /** Whether it counts as saying the first of them. "$" says USD, and "kr" says none. */
  isCertain: boolean;
  /** Whether it is an everyday word too, such as "ALL", "AMD" or "pounds". */
  isAlsoWord: boolean;
  /** How many tokens it has. */
  length: number;
}

// ISO 4217. The runtime's own list varies, and a client must read the words as the service did.
const CODES =
  setOf(`AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
  CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL
  HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD
  MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR
  SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV
  WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG`);
const ALSO_WORDS = setOf(
  'all amd bam bob cad cop cup gel mad mop pen php ron rub sos top try pound pounds won rand',
);

/** Each row: the signs and names, then what they may mean. A question mark says that none of those is the reading. */
const NAMES = `$ dollar dollars buck bucks = USD CAD AUD NZD SGD HKD MXN TWD
  € euro euros = EUR; £ pound pounds quid sterling pounds+sterling british+pounds = GBP
  ¥ ￥ = ? JPY CNY; yen 円 = JPY; yuan rmb renminbi 元 = CNY; ₹ indian+rupees = INR; rs rupee rupees = ? INR PKR LKR NPR
  kr krona kronor krone kroner = ? SEK NOK DKK ISK; fr franc francs = ? CHF XOF XAF; sfr swiss+franc swiss+francs = CHF
  peso pesos = ? MXN ARS CLP COP PHP; mexican+pesos mx+$ = MXN; ₱ = PHP; ₩ won = KRW; ₽ ruble rubles rouble roubles = RUB
  ₺ = TRY; ₪ shekel shekels = ILS; ₫ = VND; ₴ hryvnia = UAH; ₦ naira = NGN; ฿ baht = THB; zł zloty zlotys = PLN
  kč = CZK; forint forints = HUF; rand = ZAR; dirham dirhams = ? AED MAD; r+$ reais = BRL
  swedish+krona swedish+kronor = SEK; norwegian+krone norwegian+kroner = NOK; danish+krone danish+kroner = DKK
  dinar dinars = ? KWD BHD JOD IQD TND DZD RSD; riyal riyals = ? SAR QAR; shilling shillings = ? KES TZS UGX
  lira = ? TRY LBP; ringgit = MYR; rupiah = IDR; japanese+yen = JPY; chinese+yuan = CNY
  us+$ us+dollar us+dollars = USD; c+$ ca+$ can+$ canadian+dollar canadian+dollars = CAD
  a+$ au+$ australian+dollar australian+dollars = AUD; nz+$ new+zealand+dollars = NZD; hk+$ hong+kong+dollars = HKD
  s+$ sg+$ singapore+dollars = SGD; nt+$ taiwan+dollars = TWD`;

const MEANINGS = new Map(
  NAMES.split(/[;\n]/).flatMap((row) => {
    const [names = [], codes = []] = row.split('=').map((side) => side.trim().split(' '));
    const meaning = { codes: codes.filter((code) => code !== '?'), isCertain: codes[0] !== '?' };
    return names.map((name) => [name, meaning] as const);
  }),
);

/** Reads the currency that starts at a token. */
export function currencyAt(tokens: Token[], at: number): CurrencySign | undefined {
  const [first, second, third] = [tokens[at], tokens[at + 1], tokens[at + 2]];
  if (!first) return undefined;
  const triple = third?.word === 'dollars' && MEANINGS.get(`${first.word}+${second?.word}+dollars`);
  if (triple) return { ...triple, isAlsoWord: false, start: first.start, end: third.end, length: 3 };
  // "A$5" is Australian, and "a $5 pen" is not.
  const pair =
    second &&
    (second.word !== '$' || touch(first, second)) &&
    (MEANINGS.get(`${first.word}+${second.word}`) ?? ofAnotherCountry(first, second));
  if (pair) return { ...pair, isAlsoWord: false, start: first.start, end: second.end, length: 2 };
  const [code, isAlsoWord] = [first.word.toUpperCase(), ALSO_WORDS.has(first.word)];
  const isCode = CODES.has(code) && (first.text === code || !isAlsoWord);
  const meaning = isCode ? { codes: [code], isCertain: true } : MEANINGS.get(first.word);
  return meaning && { ...meaning, isAlsoWord, start: first.start, end: first.end, length: 1 };
}

/** "Jamaican dollars" are money, in a currency that has no name here. */
function ofAnotherCountry(country: Token, name: Token) {
  const isNamed = /^\p{L}{2,}(?:[ci]an|ese|ish|[nqd]i)$/u.test(country.word) && /^\p{L}+s$/u.test(name.word);
  const meaning = isNamed ? MEANINGS.get(name.word) : undefined;
  return meaning && { ...meaning, isCertain: false };
}

/** Reads the currency that ends just before a token. */
export function currencyBefore(tokens: Token[], at: number): CurrencySign | undefined {
  const pair = currencyAt(tokens, at - 2);
  if (pair?.length === 2) return pair;
  const isAbbreviation = tokens[at - 1]?.word === '.' && /^(rs|kr|fr|sfr)$/.test(tokens[at - 2]?.word ?? '');
  return isAbbreviation && pair ? { ...pair, length: 2 } : currencyAt(tokens, at - 1);
}

/** One currency from two signs on the same number, as in "$500 CAD". */
export function combined(before: CurrencySign, after: CurrencySign): CurrencySign {
  const [wide, narrow] = before.codes.length >= after.codes.length ? [before, after] : [after, before];
  const agree = narrow.codes.every((code) => wide.codes.includes(code));
  return agree ? narrow : { ...narrow, isCertain: false };
}

export const says = (sign: CurrencySign, code: unknown): boolean => sign.isCertain && sign.codes[0] === code;
