import { Statement } from '../parts/page.js';

export const NotEnrolled = () => (
  <Statement icon="lock" title="This browser is not set up">
    <p>Requests are shown only in a browser that holds your key. A link alone shows nothing.</p>
    <ul class="card rows">
      <li>
        <h2>Set up elsewhere?</h2>
        <p>
          Open this link there. If your mail app opened it, choose “Open in browser”. To use this browser too,
          go to <strong>Devices</strong> there and choose <strong>Add a device</strong>.
        </p>
      </li>
      <li>
        <h2>New here?</h2>
        <p>Ask your admin for an invite link, and open it in this browser.</p>
      </li>
    </ul>
  </Statement>
);
