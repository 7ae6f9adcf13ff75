import { useState } from 'preact/hooks';
import type { Example } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { Loaded } from '../ui/feedback.js';
import { Card } from '../ui/layout.js';
import { setJdl } from './draft.js';

const use = ({ jdl, files }: Example) =>
  setJdl(
    jdl,
    files.map(({ name, text }) => new File([text], name)),
  );

/** Choosing one only describes it, so that no stray key replaces the draft. */
function Picker({ examples }: { examples: readonly Example[] }) {
  const [name, setName] = useState('hello-gpu.jdl');
  const chosen = examples.find((example) => example.name === name) ?? examples[0];
  return (
    <>
      <div class="filters">
        <label class="grow">
          Example
          <select value={chosen?.name} onChange={(event) => setName(event.currentTarget.value)}>
            {examples.map((example) => (
              <option key={example.name}>{example.name}</option>
            ))}
          </select>
        </label>
        <button onClick={() => chosen && use(chosen)}>Load</button>
      </div>
      {chosen?.summary && <p class="note">{chosen.summary}</p>}
    </>
  );
}

export function Examples() {
  const found = useResource<{ examples: Example[] }>('/examples');
  return (
    <Card title="Start from an example">
      <Loaded of={found}>{({ examples }) => <Picker examples={examples} />}</Loaded>
    </Card>
  );
}
