import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { JobDetails, Whoami } from '../../ce-server/rest/schemas.js';
import { get, jobPath } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { go, jobLink, linkWith, route } from '../route.js';
import { useStore } from '../store.js';
import { Loaded, Notice, Refusal } from '../ui/feedback.js';
import { setFilter } from '../ui/filters.js';
import { Card, Code, Empty, Page } from '../ui/layout.js';
import { useCheck } from './check.js';
import { draft, readJdl, setJdl } from './draft.js';
import { Editor, jumpTo } from './editor.js';
import { Examples } from './examples.js';
import { FileButton } from './file-button.js';
import { Findings, isInEditor } from './findings.js';
import { InputFiles } from './input-files.js';
import { submit } from './submit.js';

function Script({ isShown, text }: { isShown: boolean; text?: string | null }) {
  const toggle = (
    <button aria-expanded={isShown} onClick={() => setFilter('script', isShown ? '' : 'yes', 'replace')}>
      {isShown ? 'Hide' : 'Show'} the script
    </button>
  );
  return (
    <Card title="Batch script" note="What the batch system would get" actions={toggle}>
      {isShown &&
        (text ? (
          <Code label="The batch script" text={text} />
        ) : (
          <Empty title="It appears once the job is valid" />
        ))}
    </Card>
  );
}

function Form({ query }: { query: URLSearchParams }) {
  const present = useStore(draft);
  const checked = useCheck(present, query.has('script'));
  const [opening, submitting] = [useAction(), useAction()];
  const [progress, setProgress] = useState('');
  const [tried, setTried] = useState(present);
  const area = useRef<HTMLTextAreaElement>(null);
  const findings = useId();

  const from = query.get('from');
  useEffect(() => {
    if (!from) return;
    go(linkWith({ from: null }), 'replace');
    opening.run(async () => setJdl((await get<JobDetails>(`${jobPath(from)}/details`)).jdl));
  }, [from]);

  const send = () =>
    submitting.run(async () => {
      setTried(draft.value);
      const id = await submit(draft.value, setProgress);
      if (route.value.path === '/submit') go(jobLink(id));
    });
  const open = ([file]: File[]) => file && opening.run(async () => setJdl(await readJdl(file)));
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
              if (key === 'Enter' && (ctrlKey || metaKey)) send();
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
          {tried === present && <Refusal title="Not submitted" failure={submitting.failure} />}
          <div class="row">
            <button class="primary" aria-disabled={submitting.isBusy} onClick={send}>
              Submit job
            </button>
            <span class="note" role="status">
              {submitting.isBusy ? progress : 'or Ctrl+Enter. A job from a browser has no proxy.'}
            </span>
          </div>
        </Card>
        <Script isShown={query.has('script')} text={checked.data?.verdict.script} />
      </div>
      <div class="stack">
        <InputFiles files={present.files} checked={checked.data} />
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
