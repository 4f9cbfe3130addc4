"""The way from a request to a worker and back, which every route that touches memory takes."""

from fastapi import Request, Response

from codemem.server import admission
from codemem.server.access import Access
from codemem.server.admission import Lane
from codemem.server.jobs import Job, Work, Workers
from codemem.server.replies import Reply


class Front:
    def __init__(self, workers: Workers, access: Access, max_body_bytes: int) -> None:
        self.workers, self.access = workers, access
        self.lanes = {
            True: Lane(admission.WRITE_REQUESTS, admission.WRITE_BYTES, max_body_bytes),
            False: Lane(admission.READ_REQUESTS, admission.READ_BYTES, max_body_bytes),
        }

    async def handle(
        self, request: Request, work: Work, *, writes: bool, is_maintenance: bool = False
    ) -> Response:
        """Check the caller, and run `work` in a worker on the body."""
        scope = self.access.check(request.headers, writes)
        return await self.run(request, Job(work, writes, scope, is_maintenance))

    async def run(self, request: Request, job: Job) -> Response:
        async with self.lanes[job.writes].admitted(request) as body:
            reply = await self.workers.run(job, body)
        request.state.request_id = reply.request_id
        return response(reply)


def response(reply: Reply) -> Response:
    return Response(reply.body, reply.status_code, reply.headers)
