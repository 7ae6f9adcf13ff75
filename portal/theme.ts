import { Store } from './store.js';
import { remembered } from './remembered.js';

const choice = remembered('localStorage', 'crema.theme');
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const ofSystem = () => (prefersDark.matches ? 'dark' : 'light');

export const theme = new Store<'light' | 'dark'>(ofSystem());

function show(chosen = choice.get()) {
  const shown = chosen === 'light' || chosen === 'dark' ? chosen : ofSystem();
  document.documentElement.dataset.theme = shown;
  theme.set(shown);
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = theme.value === 'dark' ? 'light' : 'dark';
  choice.set(other === ofSystem() ? '' : other);
  show(other);
}

prefersDark.addEventListener('change', () => show());
show();
