import { useEffect, useId, useRef } from 'preact/hooks';
import type { JobDetails, Whoami } from '../../ce-server/rest/schemas.js';
import { get, jobPath } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { go, linkWith } from '../route.js';
import { useStore } from '../store.js';
import { Loaded, Notice, Refusal } from '../ui/feedback.js';
import { Card, Page } from '../ui/layout.js';
import { useCheck } from './check.js';
import { addFiles, draft, setJdl } from './draft.js';
import { Editor, jumpTo } from './editor.js';
import { Examples } from './examples.js';
import { FileButton } from './file-button.js';
import { readJdl } from './files.js';
import { Findings, isInEditor } from './findings.js';
import { InputFiles } from './input-files.js';
import { Script } from './script.js';
import { submitDraft } from './submission.js';
import { SubmitButton } from './submission-status.js';
import { useDrop } from './use-drop.js';

function Form({ query }: { query: URLSearchParams }) {
  const present = useStore(draft);
  const checked = useCheck(present, query.has('script'));
  const opening = useAction();
  const area = useRef<HTMLTextAreaElement>(null);
  const findings = useId();

  const from = query.get('from');
  useEffect(() => {
    if (!from) return;
    go(linkWith({ from: null }), 'replace');
    opening.run(async () => setJdl((await get<JobDetails>(`${jobPath(from)}/details`)).jdl));
  }, [from]);

  const open = ([file]: File[]) => file && opening.run(async () => setJdl(await readJdl(file)));
  const isDragging = useDrop((files, target) => {
    const jdl = target === area.current ? files.find(({ name }) => /\.jdl$/i.test(name)) : undefined;
    if (jdl) open([jdl]);
    addFiles(files.filter((file) => file !== jdl));
  });
  // The places of an older text would mark the wrong words.
  const marks =
    checked.data?.draft.jdl === present.jdl ? checked.data.verdict.diagnostics.filter(isInEditor) : [];

  return (
    <div class="columns uneven">
      <div class="stack">
        <Card title="Job description" actions={<FileButton onPick={open}>Open a JDL file</FileButton>}>
          <Refusal failure={opening.failure} />
          <div
            onKeyDown={({ key, ctrlKey, metaKey }) => {
              if (key === 'Enter' && (ctrlKey || metaKey)) void submitDraft();
            }}
          >
            <Editor
              text={present.jdl}
              diagnostics={marks}
              area={area}
              describedBy={findings}
              onChange={setJdl}
            />
          </div>
          <div id={findings} aria-live="polite">
            <Loaded of={checked}>
              {({ verdict }) => (
                <Findings verdict={verdict} onJump={(to) => area.current && jumpTo(area.current, to)} />
              )}
            </Loaded>
          </div>
          <SubmitButton />
        </Card>
        <Script isShown={query.has('script')} text={checked.data?.verdict.script} />
      </div>
      <div class="stack">
        <InputFiles files={present.files} checked={checked.data} isDragging={isDragging} />
        <Examples />
      </div>
    </div>
  );
}

export const SubmitPage = ({ query, user }: { query: URLSearchParams; user: Whoami }) => (
  <Page title="Submit" note="Checked against this site as you type">
    {user.account === null ? (
      <Notice tone="busy" title="You cannot submit jobs here">
        The site maps you to no account. An administrator needs one too, in the grid-mapfile.
      </Notice>
    ) : (
      <Form query={query} />
    )}
  </Page>
);
