// The web inbox's addresses. What names a request or an invite is in the fragment, which browsers send to no server.

export const INBOX_PATH = 'inbox/';

const inboxLink = (publicUrl: string, route: string): string =>
  `${publicUrl.replace(/\/$/, '')}/${INBOX_PATH}#/${route}`;

export const requestLink = (publicUrl: string, id: string): string => inboxLink(publicUrl, `requests/${id}`);

export const inviteLink = (publicUrl: string, secret: string): string =>
  inboxLink(publicUrl, `invite/${secret}`);
