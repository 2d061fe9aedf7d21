// Opening, saving and deleting the scripts or layouts of the data directory.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ActionStatus, Choice, TextField } from '../controls';
import { ApiError, get, load, pathOf, store } from '../data/api';
import { useAction, useLoaded } from '../data/hooks';
import type { Session } from '../data/types';
import { whyNot } from './service';

interface Props<T> {
  noun: 'script' | 'layout';
  session: Session;
  /** The name under which it was last opened or saved, and that file's version. */
  current: string;
  version: string;
  content: T;
  unsaved: boolean;
  complete?: (name: string) => string;
  /** It asks before it discards anything. */
  onOpened: (name: string, version: string, content: T) => void | Promise<void>;
  /** After a deletion both are empty. */
  onSaved: (name: string, version: string) => void;
}

/** Asks before it overwrites or deletes what this page has not seen. */
async function storeOver(path: string, content: object | undefined, version: string): Promise<string> {
  try {
    return await store(path, content, version);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 412) throw error;
    if (confirm(`${error.message}. ${content ? 'Overwrite' : 'Delete'} it anyway?`)) return store(path, content);
    throw new Error(`Nothing was changed: ${error.message}.`);
  }
}

export function SavedFiles<T extends object>(props: Props<T>): JSX.Element {
  const { noun, current, session } = props;
  const collection = `${noun}s`;
  const names = useLoaded(() => get<string[]>(collection), 5000);
  const action = useAction();
  const [typed, setTyped] = useState<string>();
  const saved = names.value ?? [];
  const refusal = whyNot(session, true);

  const open = (name: string): void => {
    if (!name) return setTyped(undefined);
    action.run(async () => {
      const { content, version } = await load<T>(pathOf(collection, name));
      await props.onOpened(name, version, content);
      setTyped(undefined);
      return '';
    });
  };
  const save = (event: Event): void => {
    event.preventDefault();
    const given = (typed ?? current).trim();
    const name = props.complete?.(given) ?? given;
    action.run(async () => {
      if (!given) throw new Error(`Give the ${noun} a name first.`);
      props.onSaved(
        name,
        await storeOver(pathOf(collection, name), props.content, name === current ? props.version : ''),
      );
      setTyped(undefined);
      names.refresh();
      return `Saved ${name}.`;
    });
  };
  const remove = (): void => {
    if (!confirm(`Delete the saved ${noun} “${current}”?`)) return;
    action.run(async () => {
      await storeOver(pathOf(collection, current), undefined, props.version);
      props.onSaved('', '');
      names.refresh();
      return `Deleted ${current}.`;
    });
  };

  if (!session.has_data_dir) return <span class="quiet">To save {collection}, start the server with --data-dir.</span>;
  const isSaved = saved.includes(current);
  return (
    <form class="tools" onSubmit={save}>
      <ActionStatus action={action} />
      <Choice
        label={`Open ${noun}`}
        value={isSaved ? current : ''}
        options={[['', saved.length > 0 ? '…' : 'none saved'], ...saved]}
        onChange={open}
      />
      <button
        type="button"
        disabled={!isSaved}
        title="Opens it again, as it is saved now"
        onClick={() => open(current)}
      >
        Reload
      </button>
      <TextField label="Save as" value={typed ?? current} hint="name" onChange={setTyped} />
      <button disabled={!!refusal} title={refusal}>
        Save {noun}
        {props.unsaved && isSaved ? ' •' : ''}
      </button>
      <button type="button" disabled={!!refusal || !isSaved} title={refusal} onClick={remove}>
        Delete
      </button>
    </form>
  );
}
