import { render } from 'preact';
import './styles/index.css';

const root = document.getElementById('app');
if (root) render(<h1>Crema</h1>, root);
