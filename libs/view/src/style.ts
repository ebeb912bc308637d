/** The one style sheet, of the console and of the printed report. */
export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2330; --soft: #566074; --line: #d9dde5; --accent: #1f4fb8;
  --good: #116437; --good-bg: #e3f4e9; --bad: #a81e25; --bad-bg: #fce9e9; --unsure: #7a4e00; --unsure-bg: #fdf1d3; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161d; --card: #1b212b; --ink: #e6e9ef; --soft: #a2abbc; --line: #343d4c; --accent: #8fb2ff;
    --good: #7bd79f; --good-bg: #153222; --bad: #ff9b9b; --bad-bg: #411b1e; --unsure: #f0c768; --unsure-bg: #3a2e10; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main, .bar > div { max-width: 76rem; margin: 0 auto; padding: 1.25rem 1.5rem; }
main { padding-bottom: 4rem; } main:focus { outline: none; }
h1 { font-size: 1.5rem; margin: .25rem 0 1rem; } h2 { font-size: 1.05rem; margin: 0 0 .6rem; }
section { margin-top: 1.75rem; } p { margin: .35rem 0; }
a { color: var(--accent); }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
code, pre, .id { font: 12px/1.5 ui-monospace, monospace; } code { color: var(--soft); }
pre { margin: .5rem 0 0; white-space: pre-wrap; }
code, strong, dd, td, blockquote, .words { unicode-bidi: isolate; }
time { white-space: nowrap; font-variant-numeric: tabular-nums; }
summary { cursor: pointer; }
.note { color: var(--soft); }

.bar { background: var(--card); border-bottom: 1px solid var(--line); }
.bar > div { display: flex; flex-wrap: wrap; gap: .25rem 1.5rem; align-items: center; padding-block: .6rem; }
.bar nav { display: flex; gap: .25rem; flex: 1; white-space: nowrap; }
.bar nav a { padding: .35rem .7rem; border-radius: 6px; color: var(--soft); text-decoration: none; }
.bar nav a[aria-current] { color: var(--ink); background: var(--page); font-weight: 600; box-shadow: inset 0 -2px var(--accent); }
.anchor { margin-top: 2rem; padding-top: .75rem; border-top: 1px solid var(--line); color: var(--soft); }

.card, .node, .scroll, form { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.card, form { padding: 1rem; } .card + .card { margin-top: .6rem; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)); gap: .75rem; }
.cards .card { margin: 0; } .cards h2 { font-size: .85rem; color: var(--soft); margin: 0; }
.big { font-size: 1.7rem; font-weight: 650; margin: 0; } .cards summary { margin: .35rem 0; }

.badge { white-space: nowrap; padding: .1rem .5rem; border-radius: 1rem; font-size: 12px; font-weight: 600; background: var(--page); border: 1px solid; }
.good { color: var(--good); background: var(--good-bg); } .bad { color: var(--bad); background: var(--bad-bg); }
.unsure { color: var(--unsure); background: var(--unsure-bg); } .plain { color: var(--soft); }
.verdict { margin-top: 1rem; padding: 1rem 1.25rem; border: 1px solid; border-left-width: 6px; border-radius: 8px; }
.verdict h2 { font-size: 1.25rem; margin: 0; } .verdict p, .verdict code { color: var(--ink); }

.scroll { overflow-x: auto; } table { width: 100%; border-collapse: collapse; }
th, td { padding: .5rem .75rem; text-align: left; vertical-align: top; }
th { font-size: 12px; color: var(--soft); white-space: nowrap; } td { border-top: 1px solid var(--line); }
td:has(> code), td:has(> a) { min-width: 12rem; } .figure { white-space: nowrap; font-variant-numeric: tabular-nums; }
tr.cutoff td:first-child { box-shadow: inset 4px 0 var(--bad); }

.facts { display: flex; flex-wrap: wrap; gap: .1rem 1.25rem; margin: .3rem 0; }
.facts div { display: flex; gap: .4rem; } dt { color: var(--soft); flex: none; max-width: 14rem; } dd { margin: 0; }
.rows .facts { flex-flow: column nowrap; gap: .3rem; } .rows dt { width: min(13rem, 35%); }
blockquote { margin: .5rem 0; padding-left: .75rem; border-left: 3px solid var(--accent); font-size: 1.1rem; }

.tree { list-style: none; margin: 0; padding: 0; } .tree .tree { margin-left: 1rem; }
.tree li { position: relative; padding-top: .5rem; } .tree .tree li { padding-left: 1.1rem; }
.tree .tree li::before, .tree .tree li:not(:last-child)::after { content: ''; position: absolute; left: 0; top: 0; border-left: 2px solid var(--line); }
.tree .tree li::before { width: 1.1rem; height: 1.8rem; border-bottom: 2px solid var(--line); }
.tree .tree li:not(:last-child)::after { height: 100%; }
.node { padding: .5rem .9rem; } .head { display: flex; flex-wrap: wrap; gap: .1rem .45rem; align-items: baseline; margin: .15rem 0; }
.head code { margin-left: auto; } .kind, .impact { color: var(--soft); } .impact, .ended { font-size: 13px; margin: .15rem 0; }
.ended { color: var(--bad); } .impact summary { color: var(--accent); }
li:has(> .node > details[open]) .node { border: 1px dashed var(--bad); }

form { display: flex; flex-wrap: wrap; gap: .75rem; align-items: end; margin-bottom: 1rem; }
form[role=search] { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(16rem, 100%), 1fr)); } form .actions { margin: 0; gap: .5rem; }
form.stack { flex-wrap: nowrap; flex-direction: column; align-items: stretch; max-width: 44rem; } form.stack label { flex: none; } form.stack button { align-self: start; }
label { display: grid; gap: .2rem; flex: 1 1 12rem; font-weight: 600; font-size: 13px; } label small { font-size: 13px; font-weight: 400; color: var(--soft); }
input, select, button { font: inherit; font-weight: 400; color: inherit; min-width: 0; height: 2.25rem; padding: 0 .6rem; border: 1px solid var(--soft); border-radius: 6px; background: var(--card); }
button { cursor: pointer; padding: 0 1rem; white-space: nowrap; } button.main { background: var(--accent); border-color: var(--accent); color: var(--card); font-weight: 600; }
.drop { padding: 1.25rem; border: 2px dashed var(--soft); border-radius: 8px; } .drop input { border: 0; height: auto; padding: .25rem 0; }
.actions { display: flex; flex-wrap: wrap; gap: 1rem; align-items: center; margin: .75rem 0; }

.chart { width: 100%; height: auto; } .chart text { fill: var(--soft); font-size: 12px; } .chart line { stroke: var(--line); }
.ALLOW { fill: var(--good); } .REVIEW { fill: url(#dots); stroke: var(--unsure); } .DENY { fill: url(#stripes); stroke: var(--bad); }
#dots circle { fill: var(--unsure); } #stripes rect { fill: var(--bad); }
.legend { display: flex; gap: 1.25rem; } .legend svg { vertical-align: -2px; }

@media print {
  body { background: #fff; font-size: 11px; } main { max-width: none; padding: 0; }
  .bar, form, .actions, .impact { display: none; } .scroll { overflow: visible; }
  .node, tr, .verdict { break-inside: avoid; } h2 { break-after: avoid; }
  td:has(> code) { min-width: 0; } code { font-size: 9px; } th, td { padding: .3rem .4rem; }
}
`;
