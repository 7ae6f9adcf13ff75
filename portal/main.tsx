import { render } from 'preact';
import { session, startSession } from './session/session.js';
import { SignInPage } from './session/sign-in-page.js';
import { Shell } from './shell.js';
import { useStore } from './store.js';
import './styles/index.css';
import { Loading } from './ui/feedback.js';

function App() {
  const known = useStore(session);
  if (!known) return <Loading />;
  const { user, failure } = known;
  return user ? <Shell key={user.dn} user={user} failure={failure} /> : <SignInPage failure={failure} />;
}

startSession();
const root = document.getElementById('app');
if (root) render(<App />, root);
