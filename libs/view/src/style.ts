/** The one style sheet, of the console, the offline verifier and the printed report. */
export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2330; --soft: #566074; --line: #d9dde5; --accent: #1f4fb8; --bar: #5b7fd0;
  --good: #116437; --good-bg: #e3f4e9; --bad: #a81e25; --bad-bg: #fce9e9; --unsure: #7a4e00; --unsure-bg: #fdf1d3; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161d; --card: #1b212b; --ink: #e6e9ef; --soft: #a2abbc; --line: #343d4c; --accent: #8fb2ff; --bar: #6488d8;
    --good: #7bd79f; --good-bg: #153222; --bad: #ff9b9b; --bad-bg: #411b1e; --unsure: #f0c768; --unsure-bg: #3a2e10; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main, .bar > div { max-width: 76rem; margin: 0 auto; padding: 1.25rem 1.5rem; }
main { padding-bottom: 4rem; } [tabindex="-1"]:focus { outline: none; }
h1 { font-size: 1.5rem; line-height: 1.25; margin: .25rem 0 1rem; } h1 small { display: block; font-size: .85rem; font-weight: 600; color: var(--soft); }
h2 { font-size: 1.1rem; margin: 0 0 .6rem; } h3 { font-size: .95rem; margin: 1rem 0 .4rem; }
section { margin-top: 2rem; } p { margin: .35rem 0; } figure { margin: 0; }
a { color: var(--accent); text-underline-offset: 2px; text-decoration-thickness: 1px; }
a:not(:hover) { text-decoration-color: color-mix(in srgb, currentColor 40%, transparent); }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
code, pre { font: 12px/1.5 ui-monospace, monospace; } code, code a { color: var(--soft); }
pre { margin: .5rem 0 0; white-space: pre-wrap; }
code, strong, dt, dd, td, q, blockquote { unicode-bidi: isolate; }
time { white-space: nowrap; font-variant-numeric: tabular-nums; }
summary { cursor: pointer; color: var(--accent); padding: .15rem 0; } section > details { margin-top: .6rem; }
.note { color: var(--soft); } .small, .impact { font-size: 13px; margin: .15rem 0; } .below { display: block; margin: 0; }
.ended { color: var(--bad); } .doubt { color: var(--unsure); } .impact { color: var(--soft); }

.bar { background: var(--card); border-bottom: 1px solid var(--line); }
.bar > div { display: flex; flex-wrap: wrap; gap: .25rem 1.5rem; align-items: center; padding-block: .6rem; }
.bar nav { display: flex; flex-wrap: wrap; gap: .25rem; flex: 1; white-space: nowrap; }
.bar nav a { padding: .35rem .7rem; border-radius: 6px; color: var(--soft); text-decoration: none; }
.bar nav a[aria-current] { color: var(--ink); background: var(--page); font-weight: 600; box-shadow: inset 0 -2px var(--accent); }
.anchor { margin-top: 2.5rem; padding-top: .75rem; border-top: 1px solid var(--line); color: var(--soft); font-size: 13px; }

.card, .node, .table, .findings, form { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.card, form { padding: 1rem; } :is(.card, .cards, .table, .verdict) + :is(.card, .table, .findings) { margin-top: .75rem; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr)); gap: .75rem; }
.cards .card { margin: 0; } .cards h2 { font-size: .85rem; color: var(--soft); margin: 0; }
.big { font-size: 1.6rem; font-weight: 650; margin: 0; font-variant-numeric: tabular-nums; }

.badge { display: inline-block; white-space: nowrap; padding: 0 .5rem; border-radius: 1rem; font-size: 12px; line-height: 1.7; font-weight: 600; background: var(--page); border: 1px solid; }
.good { color: var(--good); background: var(--good-bg); } .bad { color: var(--bad); background: var(--bad-bg); }
.unsure { color: var(--unsure); background: var(--unsure-bg); } .plain { color: var(--soft); }
.verdict { margin: 1rem 0; padding: .75rem 1.1rem; border: 1px solid; border-left-width: 6px; border-radius: 8px; }
.verdict p:not(.title), .verdict code { color: var(--ink); } .title { font-size: 1.15rem; font-weight: 650; margin: 0; }
.edge-bad { box-shadow: inset 4px 0 var(--bad); } .edge-unsure { box-shadow: inset 4px 0 var(--unsure); }

.table, .findings { overflow: hidden; } table { width: 100%; border-collapse: collapse; }
th, td { padding: .55rem .85rem; text-align: left; vertical-align: top; }
th { font-size: 12px; color: var(--soft); } td { border-top: 1px solid var(--line); }
.figure { width: 1%; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
td:first-child:has(> .badge) { width: 1%; } td .facts, .findings .facts { font-size: 13px; margin: 0; }
.action { margin: 0; } .amount { font-weight: 650; margin: 0 .35rem; font-variant-numeric: tabular-nums; } .action .note { font-size: 13px; }
.findings { list-style: none; margin: 0; padding: 0; } .findings li { padding: .7rem 1rem; } .findings li + li { border-top: 1px solid var(--line); }
.findings .head { margin-bottom: .35rem; }

.facts { display: flex; flex-wrap: wrap; gap: .1rem 1.25rem; margin: .3rem 0; }
.facts div { display: flex; gap: .4rem; } dt { color: var(--soft); flex: none; max-width: 14rem; } dd { margin: 0; }
.rows > .facts { flex-flow: column nowrap; gap: .3rem; } dd > .facts { margin: 0; } .rows > .facts > div > dt { width: min(13rem, 35%); }
blockquote { margin: .5rem 0; padding-left: .75rem; border-left: 3px solid var(--accent); font-size: 1.1rem; }

.tree { --indent: 1rem; list-style: none; margin: 0; padding: 0; } .tree .tree { margin-left: var(--indent); }
.tree li { position: relative; padding-top: .5rem; } .tree .tree li { padding-left: var(--indent); }
.tree .tree li::before, .tree .tree li:not(:last-child)::after { content: ''; position: absolute; left: 0; top: 0; border-left: 2px solid var(--line); }
.tree .tree li::before { width: var(--indent); height: 1.8rem; border-bottom: 2px solid var(--line); }
.tree .tree li:not(:last-child)::after { height: 100%; }
.node { padding: .5rem .9rem; } .head { display: flex; flex-wrap: wrap; gap: .2rem .45rem; align-items: baseline; margin: .15rem 0; }
.head code { margin-left: auto; }
.node.invalid { border: 2px dashed var(--bad); background: var(--bad-bg); } .node[aria-current] { outline: 2px solid var(--accent); }
li:has(> .node > details[open]) .node { border-color: var(--bad); }

form { display: grid; gap: .75rem; margin: 1rem 0; }
.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(15rem, 100%), 1fr)); gap: .75rem; align-items: end; }
details > .fields { margin-top: .5rem; } form .actions, form .verdict { margin: 0; } form.stack { max-width: 46rem; } form.stack button { justify-self: start; }
label { display: grid; gap: .2rem; font-weight: 600; font-size: 13px; } label small { font-size: 13px; font-weight: 400; color: var(--soft); }
input, select, button { font: inherit; font-weight: 400; color: inherit; min-width: 0; height: 2.25rem; padding: 0 .6rem; border: 1px solid var(--soft); border-radius: 6px; background: var(--card); }
label > input, select { width: 100%; }
button { cursor: pointer; padding: 0 1rem; white-space: nowrap; color: var(--ink); } button.main { background: var(--accent); border-color: var(--accent); color: var(--card); font-weight: 600; }
.drop { padding: 1.25rem; border: 2px dashed var(--soft); border-radius: 8px; } .drop input { border: 0; height: auto; padding: .25rem 0; }
.check { grid-template-columns: auto 1fr; gap: 0 .6rem; } .check input { width: 1.2rem; height: 1.2rem; margin: 0; grid-row: span 2; }
.actions { display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center; margin: .75rem 0; } .actions > :is(.verdict, [aria-busy]) { flex: 1 0 100%; margin: 0; }
.file > h2 { font-size: 1.3rem; } .older { margin-top: .75rem; }
progress { width: min(100%, 24rem); } .file { margin-top: 2.5rem; padding-top: 1rem; border-top: 2px solid var(--line); }

.patterns { position: absolute; width: 0; height: 0; }
.plot { margin: 1.1rem 0 0 2.75rem; } .chart { display: block; width: 100%; height: 10rem; overflow: visible; }
.chart text { fill: var(--soft); font-size: 12px; } .chart line { stroke: var(--line); }
.axis { display: flex; justify-content: space-between; gap: .5rem; color: var(--soft); font-size: 12px; }
.spark { display: block; width: 100%; min-width: 8rem; height: 2.5rem; border-bottom: 1px solid var(--line); } .spark line { stroke: var(--ink); stroke-dasharray: 4 3; }
.metered { display: flex; gap: .75rem; align-items: center; justify-content: space-between; white-space: nowrap; }
.meter { flex: 0 0 7rem; width: 7rem; height: .5rem; border-radius: 1rem; outline: 1px solid var(--line); } [data-continues] td { border-top: 0; padding-top: 0; }
.solid { fill: var(--bar); } .dots { fill: url(#dots); stroke: var(--unsure); } .stripes { fill: url(#stripes); stroke: var(--bad); }
#dots circle { fill: var(--unsure); } #stripes rect { fill: var(--bad); }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.25rem; } .legend strong { margin-right: auto; } .legend svg { vertical-align: -1px; }

@media screen and (max-width: 60rem) {
  table, tbody, tr, td, td.figure, td:first-child:has(> .badge) { display: block; width: auto; }
  thead { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; overflow: hidden; }
  tr { padding: .6rem .85rem; } tr + tr { border-top: 1px solid var(--line); } td { padding: .1rem 0; border: 0; }
  .badge { white-space: normal; } td.figure { white-space: normal; font-size: 13px; } td.figure::before { content: attr(data-label); float: left; margin-right: .5rem; color: var(--soft); }
}
@media screen and (max-width: 40rem) {
  main, .bar > div { padding-inline: .75rem; } h1 { font-size: 1.2rem; } .card, form { padding: .75rem; }
  .bar > div { justify-content: space-between; } .bar nav { order: 1; flex-basis: 100%; gap: 0; } .bar nav a { padding-inline: .5rem; }
  .tree { --indent: .25rem; } .node { padding-inline: .6rem; } .head code { margin-left: 0; flex-basis: 100%; }
  .node .facts div, .rows .facts div { flex-wrap: wrap; gap: 0 .4rem; } .rows > .facts > div > dt { width: 100%; max-width: none; }
}
@media print {
  body { background: #fff; font-size: 11px; } main { max-width: none; padding: 0; }
  .bar, form, .actions, .impact, figure details { display: none; } .table, .findings { overflow: visible; }
  .node, tr, .verdict, .findings li, figure { break-inside: avoid; } h2 { break-after: avoid; }
  code, .small, .badge, td .facts, .action .note, th { font-size: 9px; } th, td { padding: .3rem .4rem; } .spark { min-width: 5rem; }
}
`;
