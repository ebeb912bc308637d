import { Injectable } from '@nestjs/common';

/** How this replica has answered reservations since it started. Outages are not counted here. */
@Injectable()
export class ReservationCounts {
  granted = 0;
  repeated = 0;
  refused = 0;
}
