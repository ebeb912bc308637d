/** A form's text fields that are filled in. */
export const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(
    [...new FormData(form)].flatMap(([name, value]) =>
      typeof value === 'string' && value.trim() !== '' ? [[name, value.trim()]] : [],
    ),
  );

/** A handler for `onSubmit`, which keeps the browser from sending the form. */
export const submitting =
  (handle: (fields: Record<string, string>) => void) =>
  (event: SubmitEvent): void => {
    event.preventDefault();
    handle(fieldsOf(event.currentTarget as HTMLFormElement));
  };
