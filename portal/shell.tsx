// What is around every page.
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Whoami } from '../ce-server/rest/schemas.js';
import { type Failure, isUnreachable } from './api/request.js';
import { Pages } from './pages.js';
import { link, route } from './route.js';
import { Account } from './session/account.js';
import { useStore } from './store.js';
import { SubmissionNotice } from './submit/submission-status.js';
import { Notice, Refusal } from './ui/feedback.js';
import { Icon } from './ui/icon.js';

const SECTIONS = [
  { path: '/', label: 'Site', icon: 'site' },
  { path: '/jobs', label: 'Jobs', icon: 'jobs' },
  { path: '/submit', label: 'Submit', icon: 'submit' },
  { path: '/usage', label: 'Usage', icon: 'usage' },
  { path: '/admin', label: 'Administration', icon: 'admin' },
] as const;

export function Shell({ user, failure }: { user: Whoami; failure?: Failure }) {
  const { path, query } = useStore(route);
  const isAway = useStore(isUnreachable);
  const main = useRef<HTMLElement>(null);
  const firstPath = useRef<string | null>(path);

  // A new page begins at its top, for the keyboard and screen readers too.
  useLayoutEffect(() => {
    if (path === firstPath.current) return;
    firstPath.current = null;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  const section = `/${path.split('/')[1] ?? ''}`;
  return (
    <div class="shell">
      <header class="side">
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <div class="brand">
          <img src="icon.svg" alt="" /> Crema
        </div>
        <nav aria-label="Sections">
          {SECTIONS.filter((each) => user.isAdmin || each.path !== '/admin').map((each) => (
            <a
              key={each.path}
              href={link(each.path)}
              aria-current={each.path === section ? 'page' : undefined}
            >
              <Icon name={each.icon} /> {each.label}
            </a>
          ))}
        </nav>
        <Account user={user} />
      </header>
      <main ref={main} tabIndex={-1}>
        {isAway && (
          <div class="pinned">
            <Notice tone="bad" title="The CE does not answer">
              What you see may be out of date. The portal tries again by itself, and jobs keep running.
            </Notice>
          </div>
        )}
        {path === firstPath.current && (
          <Refusal title={`You are signed in as ${user.name}`} failure={failure} />
        )}
        {path !== '/submit' && <SubmissionNotice />}
        <Pages key={path} path={path} query={query} user={user} />
      </main>
    </div>
  );
}
