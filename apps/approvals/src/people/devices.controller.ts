import { Controller, Req } from '@nestjs/common';
import { z } from 'zod';
import {
  Admission,
  Devices,
  Enrolment,
  EnrolmentRequest,
  Invite,
  InviteCheck,
  InvitedPerson,
  InviteRequest,
} from '#approvals';
import { Id, parseAs, parseJson } from '#hacp';
import { bodyOf, queryOf, readBody, Route, type Request } from '#service';
import { Signed, SignedCalls, type SignedCall } from '../access/index.js';
import { Enrolments } from './enrolments.js';
import { Invites } from './invites.js';
import { Registrars } from './registrars.js';

const DevicesQuery = z.strictObject({ person: Id });
const NoMembers = z.strictObject({});
/** For the routes that anyone can call. */
const PUBLIC_BODY_BYTES = 16 * 1024;

@Controller()
export class DevicesController {
  constructor(
    private readonly invites: Invites,
    private readonly enrolments: Enrolments,
    private readonly registrars: Registrars,
    private readonly calls: SignedCalls,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/invites',
    role: 'registrar',
    summary: "Make a one-time link that enrols a person's device",
    body: InviteRequest,
    answers: [[201, Invite]],
  })
  async invite(@Req() request: Request): Promise<Invite> {
    return this.invites.byOperator(request.caller, await bodyOf(request, InviteRequest));
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/invites',
    role: 'person',
    summary: 'Make a short-lived link for another device of your own',
    body: NoMembers,
    answers: [[201, Invite]],
  })
  inviteDevice(@Signed() { person, body }: SignedCall): Promise<Invite> {
    parseAs(NoMembers, body, 'BAD_BODY');
    return this.invites.byPerson(person);
  }

  @Route({
    method: 'POST',
    path: 'v1/invites/check',
    role: 'public',
    summary: 'Whom an invite is for. This does not spend it',
    body: InviteCheck,
    answers: [[200, InvitedPerson]],
  })
  async check(@Req() request: Request): Promise<InvitedPerson> {
    const body = parseJson(await readBody(request, PUBLIC_BODY_BYTES));
    return this.invites.check(parseAs(InviteCheck, body, 'BAD_BODY').invite);
  }

  @Route({
    method: 'POST',
    path: 'v1/enrolments',
    role: 'public',
    summary: 'Spend an invite on the key that signs this call',
    body: EnrolmentRequest,
    answers: [[200, Enrolment]],
  })
  async enrol(@Req() request: Request): Promise<Enrolment> {
    const body = parseJson(await readBody(request, PUBLIC_BODY_BYTES));
    const enrolment = parseAs(EnrolmentRequest, body, 'BAD_BODY');
    await this.calls.checkAgainst(request, body, enrolment.key);
    return this.enrolments.enrol(enrolment);
  }

  @Route({
    method: 'GET',
    path: 'v1/devices',
    role: 'registrar',
    summary: "A person's keys, and the devices that wait to be admitted",
    query: DevicesQuery,
    answers: [[200, Devices]],
  })
  devicesOf(@Req() request: Request): Promise<Devices> {
    const { person } = queryOf(request, DevicesQuery);
    this.registrars.requireReach(request.caller, person);
    return this.enrolments.devicesOf(person);
  }

  @Route({
    method: 'GET',
    path: 'v1/inbox/devices',
    role: 'person',
    summary: 'Your keys, and your devices that wait to be admitted',
    answers: [[200, Devices]],
  })
  devices(@Signed() { person }: SignedCall): Promise<Devices> {
    return this.enrolments.devicesOf(person);
  }

  @Route({
    method: 'POST',
    path: 'v1/inbox/devices',
    role: 'person',
    summary: 'Vouch for a waiting device',
    body: Admission,
    answers: [[200, Devices]],
  })
  admit(@Signed() call: SignedCall): Promise<Devices> {
    return this.enrolments.admit(call, parseAs(Admission, call.body, 'BAD_BODY'));
  }
}
