import type { Whoami } from '../../ce-server/rest/schemas.js';
import { useAction } from '../api/use-action.js';
import { dateTime } from '../format.js';
import { useStore } from '../store.js';
import { switchTheme, theme } from '../theme.js';
import { Refusal } from '../ui/feedback.js';
import { Icon } from '../ui/icon.js';
import { signOut } from './session.js';

export function Account({ user }: { user: Whoami }) {
  const action = useAction();
  const other = useStore(theme) === 'dark' ? 'light' : 'dark';
  const roles = [user.vo, user.isAdmin && 'Admin'].filter(Boolean).join(' · ');
  return (
    <div class="account">
      <div class="who" title={`${user.dn}\nSigned in by ${user.via}, until ${dateTime(user.expiresAt)}`}>
        <strong>{user.name}</strong>
        <small>{roles}</small>
      </div>
      <button
        class="plain"
        title={`Switch to the ${other} theme`}
        aria-label={`Switch to the ${other} theme`}
        onClick={switchTheme}
      >
        <Icon name={other} />
      </button>
      {user.via === 'link' && (
        <button class="plain" title="Sign out" aria-label="Sign out" onClick={() => action.run(signOut)}>
          <Icon name="leave" />
        </button>
      )}
      <Refusal title="You are still signed in" failure={action.failure} />
    </div>
  );
}
