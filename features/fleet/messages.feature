@needs:organisations @needs:messages @needs:settings
Feature: Messages and install links
  A routing failure reaches the sender as plain words. A sender with no sandbox gets a link to install one.

  Background:
    Given an organisation with Alice and the admin Ada
    And Ada sets public_base_url to "https://agents.example.com"

  Rule: A sender is told what to do

    @MESSAGE-001 @MUST @witness:replies-only-in-english @witness:reply-is-the-exception @witness:reply-omits-link
    Scenario Outline: A sender with no sandbox gets an install link in plain words
      The sender is in a chat app, and can do nothing with the name of an exception.
      When Sam writes on <channel> in <language>
      Then Sam is told in plain <language> of the cause "no_sandbox"
      And Sam's reply holds a link that starts with "https://agents.example.com/sandbox-install?token="

      Examples:
        | channel    | language |
        | wecom      | Chinese  |
        | feishu     | English  |
        | wechat_kf  | Chinese  |
        | web        | English  |
        | openai_api | English  |

    @MESSAGE-002 @SHOULD @witness:reply-omits-resend @witness:markdown-on-every-channel
    Scenario Outline: The reply says to send the message again, and suits a channel that shows bare text
      The first message is not kept. WeChat customer service shows Markdown and HTML as they are typed.
      When Sam writes on wechat_kf in <language>
      Then Sam's reply has one of the words <words>
      And Sam's reply has no Markdown or HTML

      Examples:
        | language | words                            |
        | English  | again, resend, re-send or retry  |
        | Chinese  | 重新, 再次, 重发, 再发 or 重试   |

    @MESSAGE-003 @MUST @needs:enrollment @needs:heartbeats @witness:link-installs-for-another-user
    Scenario: A sandbox that is installed from the link belongs to the sender
      The sender was unknown a moment ago, and the next message must find the new machine.
      Given Tom writes on wecom in English
      And Sam writes on wecom in English
      When Sam installs from the link
      And Sam writes on wecom in English
      Then Sam's message is routed to Sam's sandbox
      When Tom writes on wecom in English
      Then Tom is told in plain English of the cause "no_sandbox"

    @MESSAGE-004 @MUST @needs:enrollment @needs:heartbeats @needs:identity @witness:messages-ignore-linked-ids
    Scenario: Messages on every channel reach the user's one sandbox
      The computer belongs to the person, not to the app.
      Given Alice has an online machine
      And Ada links Alice to "Alice" on wecom
      And Ada links Alice to "Alice" on web
      When Alice writes on wecom in Chinese
      Then Alice's message is routed to Alice's sandbox
      When Alice writes on web in English
      Then Alice's message is routed to Alice's sandbox

    @MESSAGE-005 @MUST @needs:enrollment @needs:heartbeats @needs:clock @witness:reply-is-the-exception
    @witness:conversation-keeps-its-route
    Scenario: A sender whose computer is offline is told so, and gets no install link
      The slot is taken, so a link could only fail.
      Given time stands still
      And Sam writes on wecom in English
      And Sam installs from the link
      And Sam writes on wecom in English
      And Sam's message is routed to Sam's sandbox
      When the timeout plus a status sync passes
      And Sam writes on wecom in English
      Then Sam is told in plain English of the cause "offline"
      And Sam's reply holds no link
      When Sam writes on wecom in Chinese
      Then Sam is told in plain Chinese of the cause "offline"

    @MESSAGE-006 @MUST @witness:switch-only-hides-pages @witness:switch-is-explained-only-in-english
    Scenario: An organisation that is switched off hands out no link
      A link is a ticket, and the switch stops every sandbox function.
      Given Sam writes on wecom in English
      When Ada switches sandboxes off
      And Sam writes on wecom in English
      Then Sam is told in plain English of the cause "disabled"
      And Sam's reply holds no link
      When Sam writes on wecom in Chinese
      Then Sam is told in plain Chinese of the cause "disabled"

    @MESSAGE-016 @MUST @needs:licences @witness:links-need-no-licence
    Scenario: An organisation whose licence has lapsed hands out no link
      The sender would go through the installation only to be turned away at its end.
      Given Sam writes on wecom in English
      When Ada's organisation has the licence STANDARD
      And Sam writes on wecom in English
      Then Sam is told in plain English of the cause "unlicensed"
      And Sam's reply holds no link

    @MESSAGE-014 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @witness:any-failure-offers-an-install
    @witness:revoked-machine-is-not-explained
    Scenario: A message for a dedicated sandbox goes there or fails, and never brings an install link
      The sender's own computer would not help this assistant, and must not come to stand in for the company's.
      Given Ada creates the team's sandbox
      When Sam writes to the assistant that uses the team's sandbox
      Then Sam is told in plain English of the cause "offline"
      And Sam's reply holds no link
      When Ada has brought the team's sandbox online
      And Sam writes to the assistant that uses the team's sandbox
      Then Sam's message is routed to the team's sandbox
      When Ada revokes the team's sandbox
      And Sam writes to the assistant that uses the team's sandbox
      Then Sam is told in plain English of the cause "revoked, offline or not_found"
      And Sam's reply holds no link

    @MESSAGE-015 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:clock
    @witness:messages-spill-to-a-shared-machine
    Scenario: A sender's message does not go to a dedicated sandbox for want of the sender's own
      Routing may refuse, and the layer that answers the sender may still look for a spare.
      Given time stands still
      And Sam writes on wecom in English
      And Sam installs from the link
      When the timeout plus 1 second passes
      And Ada has brought the team's sandbox online
      And Sam writes on wecom in English
      And Tom writes on wecom in English
      Then Sam is told in plain English of the cause "offline"
      And Tom is told in plain English of the cause "no_sandbox"

  Rule: The link is throttled, and always good

    @MESSAGE-007 @MUST @needs:clock @needs:enrollment @witness:link-for-every-message @witness:link-reused-when-expired
    Scenario: Further messages reuse a ticket while it is good, and never after
      Ten messages must not leave ten live tickets in a chat. Reuse does not lengthen a ticket's life.
      Given time stands still
      And Sam writes on wecom in English
      When half a ticket's life passes
      And Sam writes on wecom in English
      Then Sam has been sent 1 different link
      When half a ticket's life passes
      And Sam writes on wecom in English
      Then Sam has been sent 2 different links
      When Sam writes on wecom in English
      Then Sam has been sent 2 different links
      When the machine "intruder" redeems the ticket in Sam's first link
      Then it is refused as "ticket_expired, ticket_invalid or revoked"
      When the machine "laptop" redeems the ticket in Sam's latest link
      Then it succeeds

    @MESSAGE-008 @MUST @needs:enrollment @needs:heartbeats @witness:link-reused-when-used
    Scenario Outline: A ticket that was used or revoked is never sent again
      Someone who unbinds and starts over within ten minutes must not get the spent link.
      Given Sam writes on wecom in English
      And Sam <then>
      And Ada revokes Sam's sandbox
      When Sam writes on wecom in English
      Then Sam has been sent 2 different links
      When Sam installs from the link
      Then it succeeds

      Examples:
        | then                   |
        | installs from the link |
        | asks for a ticket      |

    @MESSAGE-009 @SHOULD @witness:link-for-every-message
    Scenario: Simultaneous first messages get one link
      The throttle must hold when it is needed most.
      When in each of 3 rounds, a new sender writes 6 messages at once
      Then in every round all calls succeeded with the same answer

    @MESSAGE-013 @MUST @witness:link-throttled-by-sender-id
    Scenario: Two people with the same id never share a link
      Whoever installed from it would put their computer in the other's slot.
      Given another organisation with the admin Eva
      And Eva sets public_base_url to "https://agents.example.com"
      When Sam writes as "zhangsan" on wecom in Ada's organisation
      And Tom writes as "zhangsan" on feishu in Ada's organisation
      And Una writes as "zhangsan" on wecom in Eva's organisation
      Then Sam, Tom and Una are different users with different links

  Rule: A link that cannot work is reported, not sent

    @MESSAGE-010 @MUST @witness:dead-link-is-sent
    Scenario Outline: No link is built from a base URL that is unset or inside a container
      The sender would get a link that opens nothing, and nobody would hear of it.
      When Ada tries to set public_base_url to "<base>"
      And Sam writes on wecom in English
      Then Sam is told of the cause "no_public_url", unless the platform has a public address to use instead

      Examples:
        | base                              |
        |                                   |
        | http://host.docker.internal:8000  |
        | https://HOST.Docker.Internal./app |

    @MESSAGE-011 @SHOULD @witness:dead-link-is-sent
    Scenario Outline: No link is built from an address that only the server or its cluster can reach
      These are what a deployment's defaults usually hold.
      When Ada tries to set public_base_url to "<base>"
      And Sam writes on wecom in English
      Then Sam is told of the cause "no_public_url", unless the platform has a public address to use instead

      Examples:
        | base                                  |
        | http://localhost:3000                 |
        | http://127.0.0.1:8000                 |
        | http://[::1]:8000                     |
        | http://0.0.0.0:8000                   |
        | http://backend:8000                   |
        | http://host.containers.internal       |
        | http://backend.prod.svc               |
        | http://backend.prod.svc.cluster.local |

    @MESSAGE-012 @MUST @witness:company-address-taken-for-internal @witness:link-uses-agent-facing-url
    Scenario Outline: A link is built from any address that employees can open
      Many platforms are reached only on the company's own network, or under a path. Agents may use another address.
      Given Ada sets agent_facing_url to "https://tunnel.example.com"
      When Ada sets public_base_url to "<base>"
      And Sam writes on wecom in English
      Then Sam's reply holds a link that starts with "<start>/sandbox-install?token="

      Examples:
        | base                                | start                               |
        | https://agents.example.com/         | https://agents.example.com          |
        | https://example.com:8443/agents     | https://example.com:8443/agents     |
        | https://docker.internal.example.com | https://docker.internal.example.com |
        | http://192.0.2.10:8000              | http://192.0.2.10:8000              |
