import './without-eval';
import './styles/index.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { App } from './app';
import { comeBackFromIssuer } from './session/issuer';
import { Session } from './session/session';
import { tellProblem, watchForTokens } from './session/token';
import { applyTheme, storedTheme } from './ui/theme';

watchForTokens();
applyTheme(storedTheme());

void comeBackFromIssuer()
  .catch((error: Error) => tellProblem(error.message))
  .then(() =>
    createRoot(document.getElementById('root') ?? document.body).render(
      <StrictMode>
        <BrowserRouter useTransitions={false}>
          <Session>
            <App />
          </Session>
        </BrowserRouter>
      </StrictMode>,
    ),
  );
