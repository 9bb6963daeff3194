// What the extension does to each notebook that is opened.
import { keepSaved } from "./keep_saved.js";
import { openProgressInTab } from "./progress_tab.js";
import { sendCells } from "./send_cells.js";

const IN_WORKSPACE = /^(?<root>|.*\/)(?<folder>course|exercises\/[^/]+)\/[^/]+$/;

// A lesson and its exercise have one file name. The word goes in front of it by a style, because
// JupyterLab renames the file when a tab's label changes.
const TAB_STYLE = `.lm-TabBar-tab[data-loopcourse] .lm-TabBar-tabLabel::before { font-weight: 600; }
  .lm-TabBar-tab[data-loopcourse="lesson"] .lm-TabBar-tabLabel::before { content: "Lesson "; }
  .lm-TabBar-tab[data-loopcourse="exercise"] .lm-TabBar-tabLabel::before { content: "Exercise "; }`;

// Without this, a folded note reads as the heading of the paragraph under it.
const NOTE_STYLE = `.jp-RenderedMarkdown details { margin-bottom: 1em; padding-left: 10px;
    border-left: 3px solid var(--jp-border-color2); }
  .jp-RenderedMarkdown summary { cursor: pointer; color: var(--jp-content-link-color); }`;

// For the course's own notebooks. Comments hold instructions, so they must be readable in the dark
// theme. A wrapped line of code is indented, so that it does not look like a new statement.
const READING_STYLE = `.lc-notebook .jp-RenderedMarkdown { max-width: 60em; }
  .lc-notebook .jp-RenderedMarkdown :is(h1, h2) { line-height: 1.2; }
  .lc-notebook .jp-RenderedMarkdown td:first-child > code { white-space: nowrap; }
  .lc-notebook .jp-RenderedMarkdown table { margin-left: 0; }
  .lc-notebook .jp-RenderedMarkdown th { text-align: left; }
  .lc-notebook .jp-RenderedMarkdown blockquote { margin: 1em 0; padding: 0.5em 1em;
    border-color: var(--jp-brand-color1); background: var(--jp-cell-editor-background); }
  .lc-notebook .jp-RenderedMarkdown.jp-RenderedMarkdown blockquote p { margin: 0; }
  .lc-notebook .jp-RenderedMarkdown pre { margin: 1em 0; padding: 6px 8px; overflow-x: auto;
    border: 1px dashed var(--jp-border-color1); text-indent: 14ch hanging each-line; }
  .lc-notebook .jp-RenderedMarkdown a code { color: inherit; }
  .lc-notebook .jp-RenderedMarkdown pre code { font-size: var(--jp-code-font-size); }
  .lc-notebook .jp-RenderedText pre { word-break: normal; overflow-wrap: anywhere; }
  .lc-notebook .jp-CodeCell .cm-line { padding-left: calc(4px + 14ch); text-indent: -14ch; }
  [data-jp-theme-light="false"] .lc-notebook { --jp-mirror-editor-comment-color: #7fc4c4; }`;

export function activate(app, sharedPackage) {
  const textContent = TAB_STYLE + NOTE_STYLE + READING_STYLE;
  document.head.append(Object.assign(document.createElement("style"), { textContent }));
  app.docRegistry.addWidgetExtension("Notebook", {
    createNew(panel, context) {
      sendCells(context);
      context.ready.then(() => {
        const place = IN_WORKSPACE.exec(context.path)?.groups;
        if (!place || !context.model.getMetadata("loopcourse")) return;
        const kind = place.folder === "course" ? "lesson" : "exercise";
        panel.title.dataset = { ...panel.title.dataset, loopcourse: kind };
        panel.addClass("lc-notebook");
        keepSaved(app, context, `${place.root}kept`);
        openProgressInTab(app, panel, sharedPackage);
      });
    },
  });
}
