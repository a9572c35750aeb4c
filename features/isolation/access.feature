@sandboxes:2
Feature: Tenants and tokens

  @ACCESS-001 @MUST @needs:tenants @needs:reconnect @witness:connect-ignores-the-tenant
  Scenario: One tenant's key does not open another's sandbox
    Ids turn up in URLs and logs, so knowing one must not be enough. If connecting gives a handle, then running,
    reading, writing, asking its status and destroying are tried on it.
    Given a new sandbox
    And "mine.txt" was written with "mine"
    And another tenant, whose key works for a sandbox of its own
    Then the other tenant gets SandboxGone for the first one's sandbox, as if there were none
    And reading "mine.txt" gives "mine"

  @ACCESS-002 @MUST @needs:tenants @needs:list @witness:listing-spans-tenants
  Scenario: A tenant's listing has only its own sandboxes
    It would give away ids, and a clean-up that goes by it would end other customers' work.
    Given a new sandbox
    And another tenant, whose key works for a sandbox of its own
    Then neither tenant's listing has the other's sandbox

  @ACCESS-003 @MUST @needs:endpoint @witness:endpoint-needs-no-token @witness:one-token-opens-every-endpoint
  Scenario: A sandbox's endpoint refuses callers without its token
    The endpoint can be reached from outside and serves the sandbox's files.
    Given a new sandbox
    And its endpoint serves a canary file to a caller with its token
    Then the endpoint refuses a caller with:
      | no token                                    |
      | an empty token                              |
      | the first half of the token                 |
      | the token with its middle character changed |
      | another sandbox's token                     |

  @ACCESS-004 @MUST @needs:endpoint @needs:pause @sandboxes:1 @witness:resume-forgets-the-token
  Scenario: The endpoint still refuses callers without its token after a resume
    The server inside starts anew, and is open to all until it is given a token. That may be a new one.
    Given a new sandbox
    And it was paused and resumed
    And its endpoint serves a canary file to a caller with its token
    Then the endpoint refuses a caller with:
      | no token                                    |
      | an empty token                              |
      | the token with its middle character changed |

  @ACCESS-005 @MUST @needs:endpoint @needs:server-restart @sandboxes:1 @exclusive @witness:restart-forgets-the-tokens
  Scenario: The endpoint still refuses callers without its token after a restart of the service
    A gateway that keeps the tokens in memory may take a sandbox that it has none for to be public.
    Given a new sandbox
    And it was kept through a restart of the service
    And its endpoint serves a canary file to a caller with its token
    Then the endpoint refuses a caller with:
      | no token                                    |
      | an empty token                              |
      | the token with its middle character changed |
