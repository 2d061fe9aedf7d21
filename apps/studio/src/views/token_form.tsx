import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ActionStatus, TextField } from '../controls';
import { ApiError, get, setToken } from '../data/api';
import { useAction } from '../data/hooks';
import type { Session } from '../data/types';

async function tokenFits(): Promise<boolean> {
  try {
    return (await get<Session>('session')).can_change;
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return false;
    throw error;
  }
}

export function TokenForm({ reason, onEntered }: { reason: string; onEntered: () => void }): JSX.Element {
  const [text, setText] = useState('');
  const action = useAction();
  const enter = (event: Event): void => {
    event.preventDefault();
    setToken(text);
    setText('');
    action.run(async () => {
      if (!(await tokenFits())) throw new Error('That token does not fit.');
      onEntered();
      return '';
    });
  };
  return (
    <form class="banner tools" onSubmit={enter}>
      {reason} Open the link that the server printed, or paste it here.
      <TextField label="Token" value={text} onChange={setText} />
      <button>Unlock</button>
      <ActionStatus action={action} />
    </form>
  );
}
